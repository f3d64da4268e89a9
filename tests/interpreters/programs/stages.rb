# usage: stages.rb ROUNDS_OF_DEDUPE
def parse
  i = 0
  i += 1 while i < 200_000
end

def dedupe
  i = 0
  size = 200_000 * Integer(ARGV[0])
  i += 1 while i < size
end

15.times do
  parse
  dedupe
end
