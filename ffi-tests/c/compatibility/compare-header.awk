# Converts a released header to C that compiles only if the current header is compatible with it.
#
# Macros, typedefs and prototypes are repeated after the current header, where a different
# definition is a compile error. Each struct is renamed, and compared field by field.

BEGIN { print "#include <halfopen.h>" }

/^#define HALFOPEN_[A-Z_0-9]+ / {
  printf "#ifndef %s\n#error %s was removed\n#endif\n%s\n", $2, $2, $0
  next
}

/^#/ || /extern "C"/ { next }

/^typedef struct .* \{$/ {
  type = $3
  released = "struct released_" type
  assertions = ""
  size_operator = "=="
  print released " {"
  next
}

type && /^\}/ {
  printf "};\n%sstatic_assert(sizeof(%s) %s sizeof(%s));\n", assertions, type, size_operator, released
  type = ""
  next
}

type {
  field = $NF
  gsub(/^\*+|(\[[0-9]+\])?;$/, "", field)
  # Only a struct with a size can grow. halfopen_event cannot, because halfopen_notice embeds it.
  if (field == "size" && type != "halfopen_event") size_operator = ">="
  assertions = assertions \
    sprintf("static_assert(offsetof(%s, %s) == offsetof(%s, %s));\n", type, field, released, field) \
    sprintf("static_assert(_Generic(&(%s){}.%s, typeof(&(%s){}.%s): true));\n", type, field, released, field)
}

{ print }
