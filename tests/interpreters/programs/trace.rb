# Appends what oracle.py reads to the file in TRACE.
# usage: ruby -r trace.rb PROGRAM [ARGUMENT...]
output = File.open(ENV.fetch("TRACE"), "a")
output.sync = true
write = ->(*words) { output.write("#{words.join("\t")}\n") }

# A backtrace also has methods written in C, at their caller's file and line.
compiled = Hash.new { |paths, path| paths[path] = {} }
describe = lambda do |code|
  compiled[code.path][code.label] = true
  lines = [code.first_lineno, *code.to_a.last.grep(Integer)].uniq
  lines.each { |line| write.call("line", code.label, code.path, line) }
  code.each_child(&describe)
end

words_of = lambda do |places|
  places.reverse.each_with_object([]) do |place, words|
    # From 3.4 a backtrace adds the class to a label, and gives code from eval the label of its caller.
    label = place.label.sub(/[[:word:]:]+[#.](?=\S+\z)/, "")
    label = "<compiled>" if label == words[-3] && compiled[place.path]["<compiled>"]
    words.push(label, place.path, place.lineno) if compiled[place.path][label]
  end
end

seen = {}
TracePoint.new(:script_compiled, :call, :b_call, :class) do |point|
  if point.event == :script_compiled
    describe.call(code = point.instruction_sequence)
    write.call("stack", *words_of.call(caller_locations(1)), code.label, code.path, 0)
  else
    seen[caller(1).join] ||= write.call("stack", *words_of.call(caller_locations(1)))
  end
end.enable
