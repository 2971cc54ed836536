types:
  job.a: example.com/user/go_types/kinds.Word
  job.b: example.com/user/go_types/kinds.Missing
  job.c: example.com/user/go_types/kinds.Box
  job.d: example.com/user/go_types/cycle.Word
  job.f: example.com/user/go_types/tool.Word
  job.g: example.com/user/go_types/kinds.Words
  job.h: example.com/user/go_types/kinds/internal/deep.Word
  job.i: example.com/user/go_types/broken.Word
