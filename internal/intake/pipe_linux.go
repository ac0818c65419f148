package intake

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets the writer run further ahead, which spares both ends most of their sleeps.
func widenPipe(source io.Reader) {
	if file, ok := source.(*os.File); ok {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, 1<<20) // it fails for anything but a pipe
	}
}

// plainRoom returns how large a temporary file may grow unpacked: to a quarter of the free space, while the page
// cache can take it without waiting for the disk. In a file system that lives in memory there is no room.
func plainRoom(path string) int64 {
	var disk unix.Statfs_t
	var system unix.Sysinfo_t
	if unix.Statfs(path, &disk) != nil || unix.Sysinfo(&system) != nil || disk.Type == unix.TMPFS_MAGIC {
		return 0
	}
	return min(int64(disk.Bavail)*int64(disk.Bsize)/4, int64(system.Totalram)*int64(system.Unit)/8) //nolint:unconvert // the types vary
}
