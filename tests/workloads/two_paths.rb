# Two call paths in turn, under 20 frames. leaf_a under path_b, or leaf_b under path_a, is a torn stack.
# usage: two_paths.rb [CPU_SECONDS]
def leaf_a
  s = i = 0
  while i < 20
    s += i * i
    i += 1
  end
  s
end

def leaf_b
  s = i = 0
  while i < 20
    s += i * i
    i += 1
  end
  s
end

def path_a
  leaf_a
end

def path_b
  leaf_b
end

def nest(n)
  return nest(n - 1) if n > 0

  total = 0
  1000.times do
    total += path_a
    total += path_b
  end
  total
end

seconds = Float(ARGV[0] || 1)
totals = []
totals |= [nest(20)] while totals.empty? || Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < seconds
p totals
