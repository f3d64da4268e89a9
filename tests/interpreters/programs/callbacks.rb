# usage: callbacks.rb CPU_SECONDS FOLDER_OF_THE_EXTENSION
require "#{ARGV[1]}/extension.so"

def innermost
  i = 0
  i += 1 while i < 3000
  i
end

def second_callback = innermost
def helper = Extension.inner(:second_callback)
def first_callback = helper
def main = Extension.outer(:first_callback)

results = []
results |= [main] while results.empty? || Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
p results
