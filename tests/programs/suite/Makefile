CFLAGS = -g -O2
TESTS = tidy cached leaky growing hidden

all: $(TESTS)

$(TESTS): words.o

check: all
	./tidy
	./cached
	./leaky
	./growing
	sh -c './hidden; true'

.PHONY: all check
