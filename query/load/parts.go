package load

import "context"

// Parts returns the paths of all files that belong to the measurement at a path, such as the .pcf of
// a Paraver trace or the events of an OTF2 archive. A program gives them to whatever guards its inputs.
func Parts(ctx context.Context, path string) []string {
	if isPipe(path) {
		return []string{path}
	}
	files, _ := with(ctx, path, TableOptions{}, func(s *source) ([]string, error) { // Its reader reports what is wrong with the path.
		if s.format.files == nil {
			return nil, nil
		}
		return s.format.files(path), nil
	})
	if files == nil {
		return []string{path}
	}
	return files
}
