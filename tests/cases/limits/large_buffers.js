const held = Array.from({ length: 40 }, () => new Uint8Array(16e6).fill(1));
//| needs = ["bridge"]
//| limits = { memory_mib = 64 }
//| outcome = "out_of_memory"
