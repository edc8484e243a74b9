package input

import "bytes"

// isJSON looks past the bracket, as a folded stack may start with "[unknown]".
func isJSON(text []byte) bool {
	if text = text[preamble(text):]; len(text) == 0 {
		return false
	}
	rest := bytes.TrimLeft(text[1:], blanks)
	switch text[0] {
	case '{':
		return len(rest) == 0 || rest[0] == '"' || rest[0] == '}'
	case '[':
		return len(rest) == 0 || bytes.IndexByte([]byte(`{["]`), rest[0]) >= 0
	}
	return false
}

const blanks = " \t\r\n"

// isRemark reports whether a line is a comment or a Markdown fence. No line of
// JSON starts like that, as a string cannot span lines.
func isRemark(line []byte) bool {
	return bytes.HasPrefix(line, []byte("//")) || bytes.HasPrefix(line, []byte("#")) || bytes.HasPrefix(line, []byte("```"))
}

// preamble returns the length of the blanks and remarks that text starts with.
func preamble(text []byte) int {
	for rest := text; ; {
		rest = bytes.TrimLeft(rest, blanks)
		end := -1
		if isRemark(rest) {
			end = bytes.IndexAny(rest, "\r\n")
		} else if bytes.HasPrefix(rest, []byte("/*")) {
			if end = bytes.Index(rest, []byte("*/")); end >= 0 {
				end += len("*/")
			}
		}
		if end < 0 {
			return len(text) - len(rest)
		}
		rest = rest[end:]
	}
}

// UnwrapJSON blanks out the comments and Markdown fences above and below a pasted
// JSON document, in place. Lines and offsets stay as they are.
func UnwrapJSON(text []byte) {
	if !isJSON(text) {
		return
	}
	blank(text[:preamble(text)])
	for {
		text = bytes.TrimRight(text, blanks)
		remark := text[bytes.LastIndexAny(text, "\r\n")+1:]
		if !isRemark(bytes.TrimLeft(remark, blanks)) {
			if !bytes.HasSuffix(text, []byte("*/")) {
				return
			}
			start := bytes.LastIndex(text, []byte("/*"))
			if start < 0 {
				return
			}
			remark = text[start:]
		}
		blank(remark)
		text = text[:len(text)-len(remark)]
	}
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}
