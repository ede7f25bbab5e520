import { diskImageUrl, installerImage, schematicOf } from '../../../config/talos/image';

test.each([
  [[], '376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba'],
  [['qemu-guest-agent'], 'ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515'],
  [['tailscale', 'tailscale'], '4a0d65c669d46663f377e7161e50cfd570c401f26fd9e7bda34a0216b6f1922b'],
  [['util-linux-tools', 'iscsi-tools'], '613e1592b2da41ae5e265e8789429f22e121aab91cb4deb6bc3c0b6262961245'],
])("the schematic of %j has the factory's id", (names, id) => {
  expect(schematicOf(names.map((name) => `siderolabs/${name}`)).id).toBe(id);
});

test('an own factory serves both the disk image and the installer', () => {
  const factoryUrl = 'https://factory.example.org:8443/';
  const image = {
    factoryUrl,
    version: 'v1.12.2',
    schematic: { id: 'abc' },
    platform: 'nocloud',
    architecture: 'x86',
  } as const;
  expect(diskImageUrl(image)).toBe('https://factory.example.org:8443/image/abc/v1.12.2/nocloud-amd64.qcow2');
  expect(installerImage(image)).toBe('factory.example.org:8443/nocloud-installer/abc:v1.12.2');
});
