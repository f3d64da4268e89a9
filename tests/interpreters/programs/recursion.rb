# usage: recursion.rb CPU_SECONDS DEPTH
def bottom
  while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
    i = 0
    i += 1 while i < 20_000
  end
end

def descend(depth)
  depth > 1 ? descend(depth - 1) : bottom
end

descend(Integer(ARGV[1]))
