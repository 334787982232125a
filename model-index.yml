# The shipped models, the papers' and the steady ones. Time and memory are given only where they
# were measured, on a CPU that other work shared at times.
# Accuracies are in docs/measurements.md, with their methods.
Collections:
  - Name: BlazePose
    README: docs/models.md
  - Name: Shift Equivariant Pose Network
    README: docs/method.md
  - Name: Steady models
    README: docs/method.md
  - Name: Ego-STAN
    README: docs/egostan.md

Models:
  - Name: blaze-heavy
    In Collection: BlazePose
    Config: configs/blaze-heavy.py
    Metadata:
      Training Data: Google's own
  - Name: blaze
    In Collection: BlazePose
    Config: configs/blaze.py
    Metadata:
      Training Data: Google's own
  - Name: athlete
    In Collection: BlazePose
    Config: configs/athlete.py
    Metadata:
      Training Data: [LSP Extended, COCO]
      Training Time: About 1 hour on one core of an Intel Xeon, with configs/athlete_recipe.py
  - Name: demo_sepose
    In Collection: Shift Equivariant Pose Network
    Config: configs/demo_sepose.py
    Metadata:
      Training Data: Synthetic
      Training Time: 3 minutes on two CPU cores, for all of `sepose demo`
  - Name: demo_stock
    In Collection: Shift Equivariant Pose Network
    Config: configs/demo_stock.py
    Metadata:
      Training Data: Synthetic
      Training Time: 3 minutes on two CPU cores, for all of `sepose demo`
  - Name: sepose_res18_lsp
    In Collection: Shift Equivariant Pose Network
    Config: configs/sepose_res18_lsp.py
    Metadata:
      Training Data: LSP Extended
  - Name: sepose_res50_coco
    In Collection: Shift Equivariant Pose Network
    Config: configs/sepose_res50_coco.py
    Metadata:
      Training Data: COCO
  - Name: sepose_res50_coco_256x192
    In Collection: Shift Equivariant Pose Network
    Config: configs/sepose_res50_coco_256x192.py
    Metadata:
      Training Data: COCO
  - Name: sepose_res50_mpii
    In Collection: Shift Equivariant Pose Network
    Config: configs/sepose_res50_mpii.py
    Metadata:
      Training Data: MPII
  - Name: starter
    In Collection: Steady models
    Config: configs/starter.py
    Metadata:
      Training Data: LSP Extended
      Training Time: Under 2 hours on one core of an AMD EPYC, for all of configs/starter.py's steps
  - Name: steady_hrnet_w32_coco
    In Collection: Steady models
    Config: configs/steady_hrnet_w32_coco.py
    Metadata:
      Training Data: COCO
  - Name: steady_res18_lsp
    In Collection: Steady models
    Config: configs/steady_res18_lsp.py
    Metadata:
      Training Data: LSP Extended
  - Name: steady_res50_coco
    In Collection: Steady models
    Config: configs/steady_res50_coco.py
    Metadata:
      Training Data: COCO
  - Name: egostan_demo
    In Collection: Ego-STAN
    Config: configs/egostan_demo.py
    Metadata:
      Training Data: Synthetic
      Training Time: 9.5 minutes on one core of an AMD EPYC
      Training Memory (GB): 0.7
  - Name: egostan_thin
    In Collection: Ego-STAN
    Config: configs/egostan_thin.py
    Metadata:
      Training Data: Synthetic
  - Name: egostan_hrnet_h36m_2d
    In Collection: Ego-STAN
    Config: configs/egostan_hrnet_h36m_2d.py
    Metadata:
      Training Data: Human3.6M
  - Name: egostan_hrnet_h36m_2d_baseline
    In Collection: Ego-STAN
    Config: configs/egostan_hrnet_h36m_2d_baseline.py
    Metadata:
      Training Data: Human3.6M
  - Name: egostan_hrnet_h36m_2d_released
    In Collection: Ego-STAN
    Config: configs/egostan_hrnet_h36m_2d_released.py
    Metadata:
      Training Data: Human3.6M
  - Name: egostan_res101_h36m_p1
    In Collection: Ego-STAN
    Config: configs/egostan_res101_h36m_p1.py
    Metadata:
      Training Data: Human3.6M
  - Name: egostan_res101_h36m_p1_dual_branch
    In Collection: Ego-STAN
    Config: configs/egostan_res101_h36m_p1_dual_branch.py
    Metadata:
      Training Data: Human3.6M
  - Name: egostan_res101_h36m_p2
    In Collection: Ego-STAN
    Config: configs/egostan_res101_h36m_p2.py
    Metadata:
      Training Data: Human3.6M
  - Name: egostan_res101_h36m_p2_dual_branch
    In Collection: Ego-STAN
    Config: configs/egostan_res101_h36m_p2_dual_branch.py
    Metadata:
      Training Data: Human3.6M
  - Name: egostan_res101_mo2cap2
    In Collection: Ego-STAN
    Config: configs/egostan_res101_mo2cap2.py
    Metadata:
      Training Data: Mo2Cap2
  - Name: egostan_res101_mo2cap2_dual_branch
    In Collection: Ego-STAN
    Config: configs/egostan_res101_mo2cap2_dual_branch.py
    Metadata:
      Training Data: Mo2Cap2
  - Name: egostan_res101_mo2cap2_pretrain
    In Collection: Ego-STAN
    Config: configs/egostan_res101_mo2cap2_pretrain.py
    Metadata:
      Training Data: MPII and LSP Extended
  - Name: egostan_res101_xregopose
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_avg
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_avg.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_direct
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_direct.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_dual_branch
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_dual_branch.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_dual_branch_l1
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_dual_branch_l1.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_martinez
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_martinez.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_released
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_released.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_slice
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_slice.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_spatial
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_spatial.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: egostan_res101_xregopose_temporal
    In Collection: Ego-STAN
    Config: configs/egostan_res101_xregopose_temporal.py
    Metadata:
      Training Data: xR-EgoPose
  - Name: paper/lsp/ours
    In Collection: Shift Equivariant Pose Network
    Config: configs/paper/lsp/ours.py
    Metadata:
      Training Data: LSP Extended
      Training Time: 6.5 minutes an epoch on one core of an AMD EPYC, in float32
      Training Memory (GB): 1.1
  - Name: paper/lsp/as_written
    In Collection: Shift Equivariant Pose Network
    Config: configs/paper/lsp/as_written.py
    Metadata:
      Training Data: LSP Extended
      Training Time: 8 minutes an epoch on one core of an AMD EPYC, in float32
      Training Memory (GB): 1.2
  - Name: paper/lsp/tapered
    In Collection: Shift Equivariant Pose Network
    Config: configs/paper/lsp/tapered.py
    Metadata:
      Training Data: LSP Extended
      Training Time: 6.5 minutes an epoch on one core of an AMD EPYC, in float32
      Training Memory (GB): 1.1
  - Name: paper/coco/as_written
    In Collection: Shift Equivariant Pose Network
    Config: configs/paper/coco/as_written.py
    Metadata:
      Training Data: COCO
  - Name: paper/coco/tapered
    In Collection: Shift Equivariant Pose Network
    Config: configs/paper/coco/tapered.py
    Metadata:
      Training Data: COCO
  - Name: paper/mpii/as_written
    In Collection: Shift Equivariant Pose Network
    Config: configs/paper/mpii/as_written.py
    Metadata:
      Training Data: MPII
  - Name: paper/mpii/tapered
    In Collection: Shift Equivariant Pose Network
    Config: configs/paper/mpii/tapered.py
    Metadata:
      Training Data: MPII
