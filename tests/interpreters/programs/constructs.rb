# Blocks, procs, fibers, enumerators, methods of every kind, jumps out of blocks and code from eval.
# usage: constructs.rb CPU_SECONDS STEPS_IN_EACH_LEAF
STEPS = Integer(ARGV[1])

def spin
  total = i = 0
  total += (i += 1) while i < STEPS
  total
end

def yielding
  yield
end

def nested_blocks
  yielding do
    [1, 2].sum do
      spin
    end
  end
end

class Parser
  def feed = spin
  def self.build = spin
  def method_missing(_name) = spin
  define_method(:defined_by_block) { spin }
end

def throwing
  catch(:done) do
    [1].each { throw :done, spin }
  end
end

def in_first_fiber = Fiber.yield(spin)
def in_second_fiber = Fiber.yield(spin + 1)
def in_new_fiber = spin
def in_enumerator = spin

eval "def from_eval\n  spin\nend"

def main
  fibers = [Fiber.new { in_first_fiber while true }, Fiber.new { in_second_fiber while true }]
  enumerator = Enumerator.new { |out| out << in_enumerator while true }
  closure = -> { spin }
  results = []
  while results.empty? || Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
    total = nested_blocks
    total += Parser.new.feed + Parser.build + Parser.new.absent + Parser.new.defined_by_block
    total += closure.call
    total += throwing
    total += fibers.sum(&:resume)
    total += Fiber.new { in_new_fiber }.resume
    total += enumerator.next
    total += from_eval
    total += eval("spin")
    results |= [total]
  end
  p results
end

main
