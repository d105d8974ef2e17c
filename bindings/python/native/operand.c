/* An argument of a call: where its items lie, by the buffer protocol or by DLPack, and what the
 * Python code knows about it. In C because a call makes up to four, in a few microseconds. */
#include "native.h"

#include <structmember.h>

/* DLPack's DLTensor, with which the contents of a capsule start. */
typedef struct dlpack_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dlpack_tensor;

enum { DLPACK_CUDA = 2, DLPACK_CUDA_MANAGED = 13 };

static int read_dlpack(operand *self, PyObject *capsule)
{
    /* The capsule keeps its name, so its destructor still releases the tensor. */
    const dlpack_tensor *const tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor)
        return -1;
    self->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    self->n = tensor->ndim ? tensor->shape[0] : 1;
    self->item_size = (size_t)tensor->type_bits * tensor->type_lanes / 8;
    for (int axis = 1; axis < tensor->ndim; axis++)
        self->item_size *= (size_t)tensor->shape[axis];
    if (tensor->device_type == DLPACK_CUDA || tensor->device_type == DLPACK_CUDA_MANAGED)
        self->gpu = tensor->device_id;
    return 0;
}

static int read_buffer(operand *self, PyObject *exporter)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(exporter, &buffer, PyBUF_ND))
        return -1;
    self->data = buffer.buf;
    self->n = buffer.ndim ? buffer.shape[0] : 1;
    self->item_size = (size_t)buffer.itemsize;
    for (int axis = 1; axis < buffer.ndim; axis++)
        self->item_size *= (size_t)buffer.shape[axis];
    PyBuffer_Release(&buffer);
    return 0;
}

static PyObject *new_operand(PyTypeObject *kind, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    operand *const self = (operand *)kind->tp_alloc(kind, 0);
    if (!self)
        return NULL;
    self->gpu = -1;
    self->arguments = Py_NewRef(arguments);

    PyObject *exporter;
    if (!PyArg_ParseTuple(arguments, "OOOOOOip", &self->name, &self->library, &self->array,
                          &self->packed, &exporter, &self->dtype, &self->type, &self->written) ||
        (PyCapsule_CheckExact(exporter) ? read_dlpack : read_buffer)(self, exporter)) {
        Py_DECREF(self);
        return NULL;
    }
    return (PyObject *)self;
}

static void free_operand(PyObject *self)
{
    Py_DECREF(((operand *)self)->arguments);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *get_address(PyObject *self, void *unused)
{
    (void)unused;
    return PyLong_FromVoidPtr(((operand *)self)->data);
}

static PyMemberDef members[] = {
    {"name", T_OBJECT_EX, offsetof(operand, name), READONLY, NULL},
    {"library", T_OBJECT_EX, offsetof(operand, library), READONLY, NULL},
    {"array", T_OBJECT_EX, offsetof(operand, array), READONLY, NULL},
    {"packed", T_OBJECT_EX, offsetof(operand, packed), READONLY, NULL},
    {"dtype", T_OBJECT_EX, offsetof(operand, dtype), READONLY, NULL},
    {"type", T_INT, offsetof(operand, type), READONLY, NULL},
    {"written", T_INT, offsetof(operand, written), READONLY, NULL},
    {"gpu", T_INT, offsetof(operand, gpu), READONLY, NULL},
    {"n", T_LONGLONG, offsetof(operand, n), READONLY, NULL},
    {0},
};

static PyGetSetDef properties[] = {{.name = "address", .get = get_address}, {0}};

PyTypeObject operand_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "parprim._native.Operand",
    .tp_basicsize = sizeof(operand),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = new_operand,
    .tp_dealloc = free_operand,
    .tp_members = members,
    .tp_getset = properties,
};
