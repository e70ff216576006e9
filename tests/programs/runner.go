// A test runner, which starts programs by raw system calls. One after "--" gets an environment of its own.
package main

import (
	"os"
	"os/exec"
)

func main() {
	var environment []string
	for _, program := range os.Args[1:] {
		if program == "--" {
			environment = []string{"ACTS=" + os.Getenv("ACTS")}
			continue
		}
		command := exec.Command(program)
		command.Env = environment
		if command.Run() != nil {
			os.Exit(1)
		}
	}
}
