# Computes in methods, blocks, big numbers and a fiber for some seconds of CPU.
def fibonacci(n) = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)

numbers = Enumerator.new { |out| loop { out << fibonacci(18) } }
while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < ARGV[0].to_f
  (1..2000).map { |i| "k#{i * 7919 % 2000}" }.sort.group_by(&:size)
  (7**20_000).to_s
  numbers.next
end
