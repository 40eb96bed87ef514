"""The helper process that speaks gRPC on the sampler's behalf.

grpcio hangs in a process forked while a stream is open, and its Python threads compete with the
sampler for the interpreter lock. So the sampler's process never imports it: it writes its draws to
a socket, and this process batches, sends and resends them. `ksdmon._messages` is what they say.
"""
