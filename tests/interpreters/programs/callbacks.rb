# usage: callbacks.rb CPU_SECONDS FOLDER_OF_THE_EXTENSION STEPS
require "#{ARGV[1]}/extension.so"
STEPS = Integer(ARGV[2])

def innermost
  i = 0
  i += 1 while i < STEPS
  i
end

def second_callback = innermost
def helper = Extension.inner(:second_callback)
def first_callback = helper
def main = Extension.outer(:first_callback)

results = []
while results.empty? || Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
  rounds = total = 0
  total += main while (rounds += 1) <= 50
  results |= [total]
end
p results
