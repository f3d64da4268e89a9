# One thread waits for a lock and the other for input, whose end ends both.
LOCK = Mutex.new

def wait_for_lock
  LOCK.lock # for the lock
end

def wait_for_input
  $stdin.read # for input
end

def job
  LOCK.lock
  thread = Thread.new { wait_for_lock }
  $stdout.syswrite("#{Process.pid}\n")
  wait_for_input
  LOCK.unlock
  thread.join
end

job
