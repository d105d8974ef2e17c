/* Blocks from parprim_alloc, which Python objects own. */
#include "native.h"

#include <dlfcn.h>

static const char block_name[] = "parprim.block";

/* Waits for every stream of the block's GPU, if it has one. parprim.h can wait for only one. */
static void wait_for_gpu_of(const void *block)
{
    void *const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return;
    enum { CU_POINTER_ATTRIBUTE_CONTEXT = 1 };
    int (*const get_attribute)(void *, int, uintptr_t) = dlsym(driver, "cuPointerGetAttribute");
    int (*const push)(void *) = dlsym(driver, "cuCtxPushCurrent_v2");
    int (*const synchronize)(void) = dlsym(driver, "cuCtxSynchronize");
    int (*const pop)(void **) = dlsym(driver, "cuCtxPopCurrent_v2");

    void *context = NULL;
    if (get_attribute && push && synchronize && pop &&
        !get_attribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, (uintptr_t)block) && context &&
        !push(context)) {
        synchronize();
        pop(&context);
    }
    dlclose(driver);
}

static void free_block(PyObject *capsule)
{
    void *const block = PyCapsule_GetPointer(capsule, block_name);
    /* Not the default policy, which a bad PARPRIM_BACKEND would fail. */
    const parprim_policy any = {.backend = PARPRIM_AUTO};
    PyThreadState *const thread = PyEval_SaveThread();
    /* Any stream may be using it through a CuPy or PyTorch view, and the library reuses it. */
    wait_for_gpu_of(block);
    parprim_free(&any, block);
    PyEval_RestoreThread(thread);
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

int add_memory_functions(PyObject *module)
{
    static PyMethodDef methods[] = {{"allocate", allocate, METH_VARARGS, NULL}, {0}};
    return PyModule_AddFunctions(module, methods);
}
