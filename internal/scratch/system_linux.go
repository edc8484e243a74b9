package scratch

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func checkFile(file *os.File) error {
	if file == nil {
		return errors.New("a bound on memory needs a scratch file")
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() > 0 {
		return fmt.Errorf("the scratch file %s is not an empty regular file", file.Name())
	}
	var system unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &system); err != nil {
		return err
	}
	if kind := uint32(system.Type); kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC {
		return fmt.Errorf("the scratch file %s %w", file.Name(), ErrInMemory)
	}
	return nil
}

// extend adds some bytes at the end of a file, and maps them. It reserves their blocks,
// since a full disk would otherwise end the process with a signal.
func extend(file *os.File, end int64, size int) ([]byte, error) {
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fallocate(int(file.Fd()), 0, end, int64(size))
	}
	if err != nil {
		return nil, err
	}
	return unix.Mmap(int(file.Fd()), end, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func unmap(extent []byte) error { return unix.Munmap(extent) }

func adviseScattered(extent []byte) { _ = unix.Madvise(extent, unix.MADV_RANDOM) }

// evict loses nothing, since the mapping is shared with the file. It fails only for locked pages.
func evict(extent []byte) { _ = unix.Madvise(extent, unix.MADV_DONTNEED) }

// discard drops the whole pages among some bytes from the file, where the file system can.
func discard(bytes []byte) {
	const least = 256 << 10 // Fewer are not worth a system call.
	if len(bytes) < least {
		return
	}
	page := os.Getpagesize()
	bytes = bytes[-uintptr(unsafe.Pointer(&bytes[0]))%uintptr(page):]
	_ = unix.Madvise(bytes[:len(bytes)/page*page], unix.MADV_REMOVE)
}

// resident returns the bytes that the process has in memory: its own, and those that are mapped from files.
func resident() (own, mapped int64, err error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, 0, err
	}
	var virtual, all int64
	_, err = fmt.Sscan(string(text), &virtual, &all, &mapped)
	page := int64(os.Getpagesize())
	return (all - mapped) * page, mapped * page, err
}
