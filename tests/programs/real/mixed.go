// usage: mixed [preempt|panic|nil]
// Computes in Go, allocates and computes in C, and is called back on a thread that C started.
package main

/*
#include <pthread.h>
#include <stdlib.h>

extern void calledBack(void);

static __attribute__((noinline)) void c_churn(void) {
    for (int i = 0; i < 1000; i++) {
        void *volatile block = malloc(100);
        free(block);
    }
}

static __attribute__((noinline)) void c_spin(void) {
    for (volatile int i = 0; i < 50000000; i++)
        continue;
}

static void *c_thread(void *unused) {
    calledBack();
    return unused;
}

static void c_call_back(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, c_thread, NULL);
    pthread_join(thread, NULL);
}
*/
import "C"

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
)

//go:noinline
func scramble() uint64 {
	hash := uint64(1)
	for i := uint64(0); i < 100000000; i++ {
		hash = (hash ^ i) * 0x100000001b3
	}
	return hash
}

//export calledBack
func calledBack() {
	fmt.Println("called back:", scramble())
}

// The loop calls nothing, so only the runtime's SIGURG can take the one processor away from it.
func preempt() {
	runtime.GOMAXPROCS(1)
	var turns uint64
	go func() {
		for {
			atomic.AddUint64(&turns, 1)
		}
	}()
	for i := 0; i < 3; i++ {
		for seen := atomic.LoadUint64(&turns); atomic.LoadUint64(&turns) == seen; {
			runtime.Gosched()
		}
		runtime.GC()
	}
	fmt.Println("preempted")
}

var nowhere *int

func main() {
	var group sync.WaitGroup
	var hashes [4]uint64
	for i := range hashes {
		group.Add(1)
		go func(hash *uint64) {
			defer group.Done()
			C.c_churn()
			C.c_spin()
			*hash = scramble()
		}(&hashes[i])
	}
	group.Wait()
	C.c_call_back()
	said, err := exec.Command("echo", "from a child").Output()
	fmt.Println(hashes, string(said), err)

	switch os.Args[len(os.Args)-1] {
	case "preempt":
		preempt()
	case "panic":
		panic("on purpose")
	case "nil":
		*nowhere = 1
	}
}
