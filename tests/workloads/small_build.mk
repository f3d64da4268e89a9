# A build of four files that keeps no output. few_templates.cpp is by far the slowest.
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))

all: few_templates.o many_threads.o periodic_loop.o ping_pong.o

%.o: %.c
	gcc -D_GNU_SOURCE -c $< -o /dev/null

%.o: %.cpp
	g++ -c $< -o /dev/null
