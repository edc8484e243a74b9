//go:build !linux

package scratch

import (
	"errors"
	"fmt"
	"os"
)

var errSystem = fmt.Errorf("a bound on memory needs Linux: %w", errors.ErrUnsupported)

func checkFile(*os.File) error                    { return errSystem }
func extend(*os.File, int64, int) ([]byte, error) { return nil, errSystem }
func unmap([]byte) error                          { return errSystem }
func adviseScattered([]byte)                      {}
func evict([]byte)                                {}
func discard([]byte)                              {}
func resident() (own, mapped int64, err error)    { return 0, 0, errSystem }
