parts := 1 2 3 4 5 6

sum: $(parts:%=part%.o)
	printf %s 'int total; int main(void) { __builtin_printf("%d\n", total); }' | cc -xc - -xnone $^ -o $@

part%.o:
	printf %s 'extern int total; __attribute__((constructor)) static void add(void) { total += $*; }' | cc -O2 -xc -c - -o $@
