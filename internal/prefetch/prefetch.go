// Package prefetch brings memory into the processor's cache while other work goes on. It is only a hint.
package prefetch

import "unsafe"

// Address returns where an item lies, for [Lines].
func Address[T any](item *T) uintptr { return uintptr(unsafe.Pointer(item)) }
