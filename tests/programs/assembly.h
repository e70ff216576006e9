// Functions whose bodies are in assembly. The second kind has no padding before it.
#pragma once

#define FUNCTION(name, body) __asm__(".text\n.p2align 4\n" LABELLED(name, body))
#define FUNCTION_HERE(name, body) __asm__(".text\n" LABELLED(name, body))
#define LABELLED(name, body)                                                                                           \
    ".globl " #name "\n.type " #name ",%function\n" #name ": " body "\n.size " #name ",.-" #name
