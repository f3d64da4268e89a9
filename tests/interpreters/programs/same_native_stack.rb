# Two paths with the same deep native stack. Only the outermost interpreted frames tell which leaf is due.
def leaf_a
  i = 0
  i += 1 while i < 10_000
  i
end

def leaf_b
  i = 0
  i += 1 while i < 10_000
  i
end

def descend(depth, leaf)
  depth > 0 ? [depth - 1].sum { |rest| descend(rest, leaf) } : send(leaf)
end

def outer_a = descend(40, :leaf_a)
def outer_b = descend(40, :leaf_b)

def outer_by_line
  total = descend(40, :leaf_a)
  total + descend(40, :leaf_b)
end

results = []
while results.empty? || Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
  results |= [outer_a + outer_b + outer_by_line]
end
p results
