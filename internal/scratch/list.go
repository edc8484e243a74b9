package scratch

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Make returns n zero values. T must hold no pointer, since the garbage collector does not look into a Space.
func Make[T any](s *Space, n int) []T {
	if s == nil || n == 0 {
		return make([]T, n)
	}
	t := reflect.TypeFor[T]()
	if hasPointers(t) {
		panic(fmt.Sprintf("scratch: %v holds pointers", t))
	}
	bytes := s.take(n * int(t.Size()))
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), n)
}

// Repeat returns n copies of a value.
func Repeat[T any](s *Space, value T, n int) []T {
	list := Make[T](s, n)
	for i := range list {
		list[i] = value
	}
	return list
}

// Clone returns a copy of a list.
func Clone[T any](s *Space, list []T) []T { return append(Make[T](s, len(list))[:0], list...) }

// Move returns a list with another capacity, and frees the old one. The spare
// part is not touched, so it takes no memory until it is used.
func Move[T any](s *Space, list []T, capacity int) []T {
	moved := Make[T](s, capacity)[:len(list)]
	copy(moved, list)
	Free(s, list)
	return moved
}

// Push appends to a list that may grow long, and may free the old one. It doubles the
// capacity, where append would add a quarter and so leave four times as much garbage as data.
func Push[T any](s *Space, list []T, value T) []T {
	if len(list) == cap(list) {
		list = Move(s, list, max(2*len(list), 4))
	}
	return append(list, value)
}

// Free gives the room of some lists back to the file system. They must not be used again.
func Free[T any](s *Space, lists ...[]T) {
	for _, list := range lists {
		if s != nil && cap(list) > 0 {
			first := &list[:1][0]
			discard(unsafe.Slice((*byte)(unsafe.Pointer(first)), cap(list)*int(unsafe.Sizeof(*first))))
		}
	}
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128 // The kinds up to this one are numbers.
}
