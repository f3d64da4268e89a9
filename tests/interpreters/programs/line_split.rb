# Three lines with different shares of a method's time. Prints the CPU seconds of each, by its own clock.
def now = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def split(size)
  a = b = c = 0
  start = now
  a += 1 while a < size # the first
  one = now
  b += 1 while b < size * 3 # the second
  two = now
  c += 2 while c * 2 < size * 7 # the third
  [one - start, two - one, now - two]
end

spent = [0, 0, 0]
spent = spent.zip(split(100_000)).map(&:sum) while now < Float(ARGV[0])
puts spent.join(" ")
