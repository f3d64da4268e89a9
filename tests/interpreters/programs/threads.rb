# Long and short threads, each with its own path. Ruby gives a new thread the native thread of one that has ended.
def spin
  total = i = 0
  total += (i += 1) while i < 40_000
  Thread.pass
  total
end

def first_job = spin
def second_job = spin + 1
def brief = spin + 2

def repeat
  results = []
  results |= [yield] while results.empty? || Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
  results
end

one = Thread.new { repeat { first_job } }
two = Thread.new { repeat { second_job } }
three = repeat { Thread.new { brief }.value }
p one.value, two.value, three
