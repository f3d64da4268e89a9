# Makes procs and threads inside class bodies, where the interpreter's frames are half built for a moment.
# With an argument, a C extension handles a stream of SIGPROF meanwhile.
if ARGV[0]
  require_relative ARGV[0]
  Ticker.start
end

total = 0
4000.times do |round|
  Class.new do
    procs = Array.new(20) { |index| proc { index + round } }
    total += procs.sum(&:call)
    total += Thread.new { round }.value if (round % 4).zero?
  end
end
puts total
# On a busy machine, a short run can miss every tick of the kernel.
nil while ARGV[0] && Ticker.count.zero? && Process.times.utime < 10
puts "ticks arrived: #{Ticker.stop.positive?}" if ARGV[0]
