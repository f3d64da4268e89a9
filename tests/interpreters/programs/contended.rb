# Three threads that only compute, and so wait for nothing but the interpreter's lock.
def compute
  while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
    i = 0
    i += 1 while i < 20_000
  end
end

Array.new(3) { Thread.new { compute } }.each(&:join)
