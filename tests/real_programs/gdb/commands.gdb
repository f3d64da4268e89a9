break step
run
continue
backtrace
print twice(21)
stepi 50
continue
finish
delete
continue
