# Makes, runs and drops methods, which so reuse addresses. Their callers spell their number in binary.
# For 64 in a row only the name differs, then only the file, then only the line of the body.
def zero(rest, object, name) = rest > 1 ? send(rest.odd? ? :one : :zero, rest >> 1, object, name) : object.send(name)
def one(rest, object, name) = rest > 1 ? send(rest.odd? ? :one : :zero, rest >> 1, object, name) : object.send(name)

def make_and_run(number)
  name, file, gap = (0..2).map { |kind| number / 64 % 3 == kind ? number : 0 }
  name = format("made_%07d", name)
  holder = Class.new
  body = "i = s = 0; (s += i; i += 1) while i < 6000; s end"
  holder.class_eval("def #{name}#{"\n" * (1 + gap % 64)}#{body}", format("<made %07d>", file))
  send(number.odd? ? :one : :zero, number >> 1, holder.new, name)
end

results = []
count = 2
while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
  results |= [make_and_run(count)]
  count += 1
  GC.start(full_mark: false) if (count % 8).zero?
  GC.compact if (count % 150).zero?
end
puts results
