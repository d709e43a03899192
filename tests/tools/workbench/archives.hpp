#pragma once

namespace gantry::test {

/// Python that writes and reads .safetensors files, as dicts of a type's name and a NumPy array.
inline constexpr const char* safetensors_in_python = R"(
import json, struct
def save_tensors(path, tensors, change=lambda header: None):
    header, data = {'__metadata__': {'format': 'pt'}}, b''
    for name, (kind, array) in tensors.items():
        header[name] = {'dtype': kind, 'shape': array.shape, 'data_offsets': [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    change(header)
    text = json.dumps(header).encode()
    open(path, 'wb').write(struct.pack('<Q', len(text)) + text + data)
def load_tensors(path):
    whole = open(path, 'rb').read()
    end = 8 + struct.unpack('<Q', whole[:8])[0]
    header = json.loads(whole[8:end])
    return {name: one if name == '__metadata__' else
            (one['dtype'], one['shape'], whole[end + one['data_offsets'][0]:end + one['data_offsets'][1]])
            for name, one in header.items()}
)";

}  // namespace gantry::test
