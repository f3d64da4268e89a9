# Keeps 20 blocks of 4 MB, and drops as many.
def keep = String.new(capacity: 4_000_000)

def drop = String.new(capacity: 4_000_000).clear

def serve
  drop
  keep
end

kept = Array.new(20) { serve }
puts kept.size
$stdout.flush
# At a normal exit the interpreter might free them.
exit!(0)
