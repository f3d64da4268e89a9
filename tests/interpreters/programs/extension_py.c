// A CPython extension whose two functions each call their argument.
#include <Python.h>

#include "extension.h"

static PyObject* native_outer(PyObject* module, PyObject* callback) {
  (void)module;
  PyObject* result = PyObject_CallNoArgs(callback);
  native_work();
  return result;
}

static PyObject* native_inner(PyObject* module, PyObject* callback) {
  (void)module;
  native_work();
  PyObject* result = PyObject_CallNoArgs(callback);
  native_work();
  return result;
}

static PyMethodDef methods[] = {
    {"outer", native_outer, METH_O, NULL}, {"inner", native_inner, METH_O, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "extension", .m_methods = methods};

PyMODINIT_FUNC PyInit_extension(void) {
  PyObject* module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
  if (module) PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
  return module;
}
