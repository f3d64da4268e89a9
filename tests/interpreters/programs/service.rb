# Prints its pid, and serves until its input ends.
def handle
  i = 0
  i += 1 while i < 50_000
  i
end

def serve
  nil while handle && !IO.select([$stdin], nil, nil, 0.001)
end

$stdout.syswrite("#{Process.pid}\n")
serve
