/* The module itself: errors, policies, memory and columns. */
#include "native.h"

PyObject *raise_status(parprim_status status, const char *message)
{
    /* Decoded first, since an import may run code that calls the library again. */
    PyObject *const text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject *const errors = text ? PyImport_ImportModule("parprim._errors") : NULL;
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "raise_status", "iO", status, text));
    Py_XDECREF(errors);
    Py_XDECREF(text);
    return NULL;
}

int to_pointer(PyObject *integer, void *pointer)
{
    *(void **)pointer = PyLong_AsVoidPtr(integer);
    return !PyErr_Occurred();
}

int to_policy(PyObject *fields, void *policy)
{
    parprim_policy *const p = policy;
    return PyArg_ParseTuple(fields, "iiiI", &p->backend, &p->threads, &p->device, &p->flags);
}

static PyObject *parse_policy(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *text;
    parprim_policy policy = {0};
    if (!PyArg_ParseTuple(arguments, "sI", &text, &policy.flags))
        return NULL;
    const parprim_status status = parprim_policy_parse(&policy, text);
    if (status)
        return raise_status(status, parprim_last_error());
    return Py_BuildValue("iiiI", policy.backend, policy.threads, policy.device, policy.flags);
}

static PyObject *describe(PyObject *module, PyObject *fields)
{
    (void)module;
    parprim_policy policy = {0};
    if (!to_policy(fields, &policy))
        return NULL;
    char text[256];
    PyThreadState *const thread = PyEval_SaveThread();
    const parprim_status status = parprim_policy_describe(&policy, text, sizeof(text));
    PyEval_RestoreThread(thread);
    return status ? raise_status(status, parprim_last_error()) : PyUnicode_FromString(text);
}

static const char block_name[] = "parprim.block";

static void free_block(PyObject *capsule)
{
    /* Not the default policy, which a bad PARPRIM_BACKEND would fail. */
    const parprim_policy any = {.backend = PARPRIM_AUTO};
    parprim_free(&any, PyCapsule_GetPointer(capsule, block_name));
}

static PyObject *allocate(PyObject *module, PyObject *arguments)
{
    (void)module;
    parprim_policy policy = {0};
    parprim_memory kind;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "O&in", to_policy, &policy, &kind, &bytes))
        return NULL;

    PyThreadState *const thread = PyEval_SaveThread();
    const parprim_status status = parprim_policy_check(&policy);
    void *const block = status ? NULL : parprim_alloc(&policy, kind, (size_t)bytes);
    PyEval_RestoreThread(thread);
    if (!block)
        return raise_status(status ? status : PARPRIM_ERR_MEMORY, parprim_last_error());
    return Py_BuildValue("NN", PyLong_FromVoidPtr(block),
                         PyCapsule_New(block, block_name, free_block));
}

static PyObject *pack_column(PyObject *module, PyObject *arguments)
{
    (void)module;
    parprim_column column = {0};
    if (!PyArg_ParseTuple(arguments, "IiLO&O&O&", &column.flags, &column.type, &column.first_row,
                          to_pointer, &column.data, to_pointer, &column.validity, to_pointer,
                          &column.offsets))
        return NULL;
    return PyBytes_FromStringAndSize((const char *)&column, sizeof(column));
}

static PyMethodDef methods[] = {
    {"allocate", allocate, METH_VARARGS, NULL},
    {"describe", describe, METH_O, NULL},
    {"pack_column", pack_column, METH_VARARGS, NULL},
    {"parse_policy", parse_policy, METH_VARARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "parprim._native",
                                     .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &operand_type) || add_calls(module) ||
                   add_arrow_functions(module) ||
                   PyModule_AddStringConstant(module, "version", parprim_version())))
        Py_CLEAR(module);
    return module;
}
