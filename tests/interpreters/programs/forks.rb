# A child goes on in its parent's frames. Both then make a method, at the same address, with different names.
def now = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

def work(name)
  eval "def #{name}\n  i = 0\n  i += 1 while i < 20_000\nend"
  finish = now + Float(ARGV[0]) / 4
  begin
    send(name)
  end while now < finish
end

def in_child
  work("made_by_child")
  exit!(7)
end

def in_parent(child)
  work("made_by_adult")
  Process.wait2(child)[1].exitstatus
end

def branch
  work("made_at_first")
  child = fork
  in_child unless child
  in_parent(child)
end

p branch
