// Computes in generated code on two threads, uses the thread pool, handles a signal and starts a child.
const { execFileSync } = require("child_process");
const { once } = require("events");
const { promisify } = require("util");
const { Worker, isMainThread, parentPort } = require("worker_threads");
const zlib = require("zlib");

function scramble() {
    let hash = 1;
    for (let i = 0; i < 1e8; i++) hash = Math.imul(hash ^ i, 16777619);
    return hash;
}

async function main() {
    console.log(scramble(), await once(new Worker(__filename), "message"));
    const text = JSON.stringify(Array.from({ length: 100000 }, (_, id) => ({ id })));
    console.log((await promisify(zlib.gzip)(text)).length, JSON.parse(text).length);
    console.log(execFileSync("echo", ["from a child"], { encoding: "utf8" }));

    const keepAlive = setInterval(() => {}, 1000);
    const signalled = once(process, "SIGUSR2");
    process.kill(process.pid, "SIGUSR2");
    console.log((await signalled)[0]);
    clearInterval(keepAlive);
    process.exitCode = 3;
}

if (isMainThread) main();
else parentPort.postMessage(scramble());
