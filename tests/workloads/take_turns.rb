# Does the same work under 25 frames for each line that it reads, and answers with the seconds that it took.
# Two call paths alternate at the bottom, as in two_paths.rb. Its first answer is its pid.
# usage: take_turns.rb distinct|recursive INPUT OUTPUT
def leaf_a
  s = i = 0
  s += (i += 1) * i while i < 20
end

def leaf_b
  s = i = 0
  s += (i += 1) * i while i < 20
end

def path_a = leaf_a
def path_b = leaf_b

def work(count)
  while (count -= 1) >= 0
    path_a
    path_b
  end
end

def nest(depth, count) = depth > 0 ? nest(depth - 1, count) : work(count)

def level_0(_depth, count) = work(count)
(1..20).each { |level| eval "def level_#{level}(depth, count) = level_#{level - 1}(depth, count)" }
outermost = ARGV[0] == "distinct" ? :level_20 : :nest

turns = File.open(ARGV[1])
answers = File.open(ARGV[2], "w")
answers.sync = true
answers.puts Process.pid
while turns.gets
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  round = 0
  send(outermost, 20, 1000) while (round += 1) <= 5
  answers.puts Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
end
