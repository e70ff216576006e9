// Faults, is preempted and profiles itself, while it listens for every signal.
package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
	"time"
)

var nowhere *int

func fault() {
	defer func() { fmt.Println("recovered:", recover() != nil) }()
	*nowhere = 1
}

func main() {
	received := make(chan os.Signal, 10000)
	signal.Notify(received)
	if pprof.StartCPUProfile(io.Discard) != nil {
		os.Exit(1)
	}
	fault()
	for i := 0; i < 3; i++ {
		go func() {
			for {
			}
		}()
	}
	time.Sleep(300 * time.Millisecond)
	pprof.StopCPUProfile()
	others := 0
	for len(received) > 0 {
		if <-received != syscall.SIGURG {
			others++
		}
	}
	fmt.Println("other signals:", others)
}
