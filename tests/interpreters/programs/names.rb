# Names of two, three and four bytes a character, and one too long to lie inside its string object.
def größe = 計算
def 計算 = 𠮷田
def 𠮷田 = send("long_#{"x" * 200}")
eval "def long_#{"x" * 200}\n  i = 0\n  i += 1 while i < 20_000\n  i\nend"

results = []
results |= [größe] while results.empty? || Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < Float(ARGV[0])
p results
