#pragma once

namespace scene {

enum class Mode : short { flat, smooth };

struct Leaf {
    double weights[3];
    unsigned kind : 3, depth : 7;
    union {
        int index;
        float area;
    };
};

struct Node {
    int key;
    Node* next;
    Leaf* leaf;
};

union Bits {
    float value;
    unsigned char bytes[4];
};

struct Params {
    float dt;
    Node* root;
    Mode mode;
    float4 colour;
    Bits bits;
};

}  // namespace scene
