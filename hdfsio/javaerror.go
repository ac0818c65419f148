package hdfsio

import (
	"fmt"
	"io/fs"
	"strings"
)

// javaError is an exception from a NameNode or DataNode.
type javaError struct{ class, message string }

// newJavaError drops the stack trace, and marks all as final but what a cluster throws in passing.
func newJavaError(class, message string) error {
	message, _, _ = strings.Cut(message, "\n")
	err := &javaError{class[strings.LastIndex(class, ".")+1:], message}
	switch err.class {
	case "IOException", "StandbyException", "RetriableException", "SafeModeException", "ObserverRetryOnActiveException",
		"NotReplicatedYetException", "AlreadyBeingCreatedException", "RecoveryInProgressException",
		"BlockMissingException", "ConnectException", "SocketException", "SocketTimeoutException", "EOFException":
		return err
	}
	return finalError{err}
}

func (e *javaError) Error() string { return fmt.Sprintf("%s (%s)", e.message, e.class) }

func (e *javaError) Is(target error) bool {
	switch e.class {
	case "FileNotFoundException":
		return target == fs.ErrNotExist
	case "AccessControlException", "SecurityException", "InvalidToken":
		return target == fs.ErrPermission
	}
	return false
}
