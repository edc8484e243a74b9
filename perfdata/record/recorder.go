package record

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A recorder is a running perf record.
type recorder struct {
	cmd      *exec.Cmd
	output   *bufio.Reader
	control  *os.File
	ours     []*os.File // our ends of the pipes
	messages boundedBuffer

	ready  chan struct{} // closed at the first answer to a command
	exited chan struct{}
	exit   error // set before exited is closed
}

// start runs perf, and returns once perf has begun its output. By then it has opened its events.
func (r *recorder) start(ctx context.Context, program string, args []string) error {
	outputR, outputW, err1 := os.Pipe()
	controlR, controlW, err2 := os.Pipe()
	answerR, answerW, err3 := os.Pipe()
	*r = recorder{
		cmd: exec.Command(program, args...), control: controlW,
		ours: []*os.File{outputR, controlW, answerR}, ready: make(chan struct{}), exited: make(chan struct{}),
	}
	r.cmd.Stdout, r.cmd.Stderr, r.cmd.ExtraFiles = outputW, &r.messages, []*os.File{controlR, answerW}
	r.cmd.SysProcAttr, r.cmd.WaitDelay = ownProcessGroup(), grace
	err := cmp.Or(err1, err2, err3)
	if err == nil {
		enlargePipe(outputR)
		err = r.cmd.Start()
	}
	closeAll(outputW, controlR, answerW)
	if err != nil {
		r.close()
		return err
	}
	go r.watch(answerR)
	r.output = bufio.NewReader(outputR)
	stop := context.AfterFunc(ctx, func() { _ = r.cmd.Process.Kill() })
	defer stop()
	if _, err := r.output.Peek(1); err != nil {
		err = r.failure()
		r.close()
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

// watch reads perf's answers, which end when it does.
func (r *recorder) watch(answers io.Reader) {
	if n, _ := answers.Read(make([]byte, 1)); n > 0 {
		close(r.ready)
	}
	_, _ = io.Copy(io.Discard, answers)
	r.exit = r.cmd.Wait()
	close(r.exited)
}

// send gives perf a command. One that perf cannot take is dropped.
func (r *recorder) send(command string) {
	_ = r.control.SetWriteDeadline(time.Now().Add(flushInterval))
	_, _ = r.control.WriteString(command + "\n")
}

// awaitReady waits until perf answers a command, which it does only once it is recording. It
// reports false if perf or ctx ends first.
func (r *recorder) awaitReady(ctx context.Context) bool {
	r.send("enable")
	select {
	case <-r.ready:
		return true
	case <-r.exited:
	case <-ctx.Done():
	}
	return false
}

// failure ends perf, and returns why it did not record.
func (r *recorder) failure() error {
	select {
	case <-r.exited:
	case <-time.After(grace):
		_ = r.cmd.Process.Kill()
		<-r.exited
	}
	return explain(r.messages.String(), readValue(paranoidFile, ""), r.cmd.ProcessState.String())
}

// stop makes perf write its last records. It would otherwise go on for as long
// as anything that the command left running.
func (r *recorder) stop() error {
	_ = r.cmd.Process.Signal(os.Interrupt) // it may have ended
	<-r.exited
	if r.endedWell() {
		return nil
	}
	return r.failure()
}

func (r *recorder) endedWell() bool { return r.exit == nil || interrupted(r.cmd.ProcessState) }

func (r *recorder) close() { closeAll(r.ours...) }

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// interrupted reports whether perf ended by the signal that stopped it, which
// it raises again once it is done.
func interrupted(state *os.ProcessState) bool {
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && status.Signal() == syscall.SIGINT
}
