# Makes procs, methods and threads inside class bodies, for which Ruby moves environments to the heap, and compacts
# the heap, which moves the code and its names.
def spin
  total = i = 0
  total += (i += 1) while i < 100
  total
end

def through_block = yield

results = []
while results.empty? || Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
  40.times do
    class Made
      offset = 1
      procs = Array.new(20) { |index| through_block { proc { index + offset + spin } } }
      define_method(:by_block) { procs.sum(&:call) }
      def by_def = spin
      class << self
        def on_class = spin
        through_block { 0 }
      end
      TOTAL = new.by_block + new.by_def + on_class + Thread.new { offset + spin }.value
    end
    results |= [Made::TOTAL]
    Object.send(:remove_const, :Made)
  end
  GC.compact
end
p results
