/* The module itself: errors, policies and columns. */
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
    if (!PyTuple_Check(fields) || PyTuple_GET_SIZE(fields) != 4) {
        PyErr_SetString(PyExc_TypeError, "a policy is a tuple of 4 fields");
        return 0;
    }
    p->backend = (parprim_backend)PyLong_AsLong(PyTuple_GET_ITEM(fields, 0));
    p->threads = (int32_t)PyLong_AsLong(PyTuple_GET_ITEM(fields, 1));
    p->device = (int32_t)PyLong_AsLong(PyTuple_GET_ITEM(fields, 2));
    p->flags = (uint32_t)PyLong_AsLong(PyTuple_GET_ITEM(fields, 3));
    return !PyErr_Occurred();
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

static int to_column(PyObject *source, parprim_column *column)
{
    if (Py_IS_TYPE(source, &operand_type)) {
        column->type = ((const operand *)source)->type;
        column->data = ((const operand *)source)->data;
        return 1;
    }
    PyObject *rows, *owner;
    return PyArg_ParseTuple(source, "OiLO&O&O&O", &rows, &column->type, &column->first_row,
                            to_pointer, &column->data, to_pointer, &column->validity, to_pointer,
                            &column->offsets, &owner);
}

static PyObject *pack_columns(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *sources, *directions, *placements;
    if (!PyArg_ParseTuple(arguments, "O!O!O!", &PyList_Type, &sources, &PyList_Type, &directions,
                          &PyList_Type, &placements))
        return NULL;
    const Py_ssize_t count = PyList_GET_SIZE(sources);
    if (PyList_GET_SIZE(directions) != count || PyList_GET_SIZE(placements) != count)
        return PyErr_Format(PyExc_ValueError, "each column needs its flags");

    PyObject *packed = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(parprim_column));
    for (Py_ssize_t k = 0; packed && k < count; k++) {
        parprim_column column = {0};
        column.flags = (PyList_GET_ITEM(directions, k) == Py_True ? PARPRIM_DESCENDING : 0) |
                       (PyList_GET_ITEM(placements, k) == Py_True ? PARPRIM_NULLS_FIRST : 0);
        if (to_column(PyList_GET_ITEM(sources, k), &column))
            memcpy(PyBytes_AS_STRING(packed) + (size_t)k * sizeof(column), &column, sizeof(column));
        else
            Py_CLEAR(packed);
    }
    return packed;
}

static PyMethodDef methods[] = {
    {"describe", describe, METH_O, NULL},
    {"pack_columns", pack_columns, METH_VARARGS, NULL},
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
                   add_arrow_functions(module) || add_memory_functions(module) ||
                   PyModule_AddStringConstant(module, "version", parprim_version())))
        Py_CLEAR(module);
    return module;
}
