package halfopen

// #include <halfopen.h>
// #cgo noescape halfopen_list_get_name
// #cgo nocallback halfopen_list_get_name
import "C"

// copyListNames returns the name of every entry of list.
func copyListNames(list *C.halfopen_list) []string {
	names := make([]string, C.halfopen_list_get_count(list))
	for i := range names {
		var name C.halfopen_text
		panicOnError(C.halfopen_list_get_name(list, C.size_t(i), &name))
		names[i] = copyText(name)
	}
	return names
}
