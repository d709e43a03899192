#pragma once
struct Particle { float position; double mass; };
