const held = Array.from({ length: 40 }, () => new Uint8Array(16e6).fill(1));
